package scripted

import "sync"

// A barrier releases its waiters in groups.
type barrier struct {
	mu      sync.Mutex
	waiters []chan struct{}
}

func (b *barrier) wait(groupSize int) {
	release := make(chan struct{})
	b.mu.Lock()
	b.waiters = append(b.waiters, release)
	if len(b.waiters) >= groupSize {
		for _, waiter := range b.waiters {
			close(waiter)
		}
		b.waiters = nil
	}
	b.mu.Unlock()
	<-release
}
