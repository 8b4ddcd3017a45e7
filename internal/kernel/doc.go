// Package kernel holds the numerical inner loops.
//
// Each kernel has a plain Go form. On amd64 with AVX2 and FMA, a function whose
// name ends in Vector does as much of the work as fills whole vectors, and the
// plain form does the rest. Setting GODEBUG=cpu.avx2=off selects the plain forms.
package kernel

//go:generate go run -C gen . -out ../avx2_amd64.s -stubs ../avx2_amd64.go -pkg kernel

// Float is a precision in which models are trained.
type Float interface{ float32 | float64 }
