// Package tree reads and edits documents that JSON, YAML or TOML have decoded into maps.
package tree

// Table follows keys down a decoded document. It is nil where there is no such table.
func Table(document map[string]any, keys ...string) map[string]any {
	for _, key := range keys {
		document, _ = document[key].(map[string]any)
	}
	return document
}

// Text returns the string at key, or "".
func Text(document map[string]any, key string) string {
	value, _ := document[key].(string)
	return value
}

// Put sets the value at key, and creates the tables on the way.
func Put(document map[string]any, key []string, value any) {
	for _, name := range key[:len(key)-1] {
		inner, ok := document[name].(map[string]any)
		if !ok {
			inner = map[string]any{}
			document[name] = inner
		}
		document = inner
	}
	document[key[len(key)-1]] = value
}

// Merge follows kubelet's rule for drop-ins: maps merge, and all else is replaced.
// Merge lays one configuration over another, map by map.
func Merge(base, over map[string]any) {
	for key, value := range over {
		inner, isMap := value.(map[string]any)
		if target, ok := base[key].(map[string]any); ok && isMap {
			Merge(target, inner)
		} else {
			base[key] = value
		}
	}
}

// At returns the value at key, or nil.
func At(document map[string]any, key ...string) any {
	return Table(document, key[:len(key)-1]...)[key[len(key)-1]]
}
