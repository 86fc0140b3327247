package main

import (
	"fmt"
	"slices"
	"sync"
)

type release struct {
	Version string `json:"version"`
	Channel string `json:"channel"`
	Notify  bool   `json:"notify"`
}

func (r release) String() string {
	return fmt.Sprintf("%s to %s (notify: %t)", r.Version, r.Channel, r.Notify)
}

// A releaseStore holds the releases published since the server started.
type releaseStore struct {
	mu       sync.Mutex
	releases []release
}

func (s *releaseStore) add(r release) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.releases = append(s.releases, r)
}

func (s *releaseStore) listNewestFirst() []release {
	s.mu.Lock()
	defer s.mu.Unlock()
	releases := slices.Clone(s.releases)
	slices.Reverse(releases)
	return releases
}
