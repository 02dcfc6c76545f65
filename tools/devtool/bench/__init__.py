"""Benchmarks and answer checks on whole suites of queries."""
