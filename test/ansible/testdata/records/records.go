// Package records stands in for Pinion's, so that the probe need not build what they describe.
package records

// Token is the probe's only record.
type Token string

var declared = []record{ofHost[Token]("token")}
