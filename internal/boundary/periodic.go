package boundary

// Periodic joins a face to the opposite one.
type Periodic struct{ defaults }

// Describe implements [Condition].
func (Periodic) Describe(int) Traits { return Traits{Periodic: true} }
