// Package spelling finds the name that a misspelt one stands for.
package spelling

import "github.com/agnivade/levenshtein"

// Nearest returns the candidate that takes the fewest edits to reach, and their number.
func Nearest(name string, candidates []string) (closest string, distance int) {
	for _, candidate := range candidates {
		if d := levenshtein.ComputeDistance(name, candidate); closest == "" || d < distance {
			closest, distance = candidate, d
		}
	}
	return closest, distance
}
