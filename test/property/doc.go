// Package property holds seeded property tests of the invariants that span several packages.
// The integration build tag triples the case counts. Another seed can be tried with -rapid.seed.
package property
