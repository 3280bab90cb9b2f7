// Package spelling finds the name that a misspelt one stands for.
package spelling

// Nearest returns the candidate that takes the fewest edits to reach, and their number.
func Nearest(name string, candidates []string) (closest string, distance int) {
	for _, candidate := range candidates {
		if d := editDistance(name, candidate); closest == "" || d < distance {
			closest, distance = candidate, d
		}
	}
	return closest, distance
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
