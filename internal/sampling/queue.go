package sampling

import (
	"math/bits"
	"slices"
	"sync"
)

// MaxLookahead is the most samples that are prepared ahead of the current one.
const MaxLookahead = 4

// pendingSample is a sample in preparation. Both functions run once, and block until then.
type pendingSample struct {
	sample  *Sample
	getKey  func() Key
	prepare func() error
}

// GetLookahead returns the number of samples that should be pending. It grows with the number of
// points, as the time to prepare a sample does. It does not depend on timing, so that runs repeat.
func (s *Sampler) GetLookahead() int {
	if !s.settings.Prefetch {
		return 0
	}
	return max(1, min(MaxLookahead, bits.Len(uint(s.current.Quadrature.Len()>>14))))
}

// CountPending returns the number of samples that are enqueued.
func (s *Sampler) CountPending() int { return len(s.pending) }

// ListPendingKeys returns the keys of the samples that are enqueued.
func (s *Sampler) ListPendingKeys() (keys []Key) {
	for _, p := range s.pending {
		keys = append(keys, p.getKey())
	}
	return keys
}

// Enqueue adds a sample after the current and the pending ones. It is prepared on another
// goroutine if [Settings.Prefetch] is set, and otherwise in [Sampler.Advance]. The preparation
// calls getFeedback, which may read the current sample, and last encode, unless that is nil.
func (s *Sampler) Enqueue(request Request, getFeedback func() Feedback, encode func(*Sample)) {
	current := s.current.Key
	getPrevious := func() Key { return current }
	if len(s.pending) > 0 {
		getPrevious = s.pending[len(s.pending)-1].getKey
	}
	s.enqueue(func() Key { return s.settings.Schedule.advance(getPrevious(), request, getFeedback()) }, encode)
}

func (s *Sampler) enqueue(getKey func() Key, encode func(*Sample)) {
	p, spec := pendingSample{sample: &Sample{}, getKey: sync.OnceValue(getKey)}, s.spec
	if last := len(s.unused) - 1; last >= 0 {
		p.sample, s.unused = s.unused[last], s.unused[:last]
	}
	p.prepare = sync.OnceValue(func() error {
		err := s.prepare(p.sample, p.getKey(), spec)
		if err == nil && encode != nil {
			encode(p.sample)
		}
		return err
	})
	if s.settings.Prefetch {
		go p.prepare() //nolint:errcheck // Advance gets the same error.
	}
	s.pending = append(s.pending, p)
}

// Advance makes the first pending sample the current one. It reads the user's data on the calling
// goroutine. If it fails, the current sample stays, and the pending ones are discarded.
func (s *Sampler) Advance() error {
	next := s.pending[0]
	err := next.prepare()
	if err == nil && s.fixed != nil && s.current.Input != nil { // The same cells have the same data.
		next.sample.Input.Regions = s.current.Input.Regions
	} else if err == nil {
		next.sample.Input.Regions, next.sample.DataOscillation, err = s.readRegions(s.spec, next.sample)
	}
	if err != nil {
		s.discardPending()
		return err
	}
	s.pending = slices.Delete(s.pending, 0, 1)
	s.ListPendingKeys() // Their indicators must have read the current sample before its memory is reused.
	s.current, s.unused = next.sample, append(s.unused, s.current)
	return nil
}

// Resample discards the pending samples, and replaces the current one. If it fails, that stays.
func (s *Sampler) Resample(key Key) error {
	s.discardPending()
	s.enqueue(func() Key { return key }, nil)
	return s.Advance()
}

func (s *Sampler) discardPending() {
	for _, p := range s.pending {
		_ = p.prepare() // This waits until the memory is free.
		s.unused = append(s.unused, p.sample)
	}
	s.pending = nil
}
