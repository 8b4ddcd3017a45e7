// Package opaque lets a public type carry state that the other packages of this module
// can access, and users cannot.
//
// The public type embeds a [Field] under an unexported alias:
//
//	type topology = opaque.Field[mesh.Topology]
//	type Sample struct{ topology }
//
// Neither the field nor its promoted method is exported, so only [Get] reaches it.
package opaque

// Field holds a value of type T.
type Field[T any] struct{ value T }

func (f *Field[T]) pointer() *T { return &f.value }

// Holder is a pointer to a [Field], or to a struct that embeds one.
type Holder[T any] interface{ pointer() *T }

// New returns a holder of the value.
func New[T any](value T) *Field[T] { return &Field[T]{value} }

// Get returns the address of the value in a holder.
func Get[T any](holder Holder[T]) *T { return holder.pointer() }
