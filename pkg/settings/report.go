package settings

// report collects what is wrong with one host's variables.
type report struct {
	refusals []finding
	warnings []finding
}

type finding struct{ variable, message, fix string }

// refuse stops the run. The message continues a sentence that starts with the variable's name.
func (r *report) refuse(variable, message, fix string) {
	r.refusals = append(r.refusals, finding{variable, message, fix})
}

// warn adds a line to the run's one list of warnings.
func (r *report) warn(variable, message string) {
	r.warnings = append(r.warnings, finding{variable: variable, message: message})
}
