"""Measure weir against its speed targets. Run: python -m benchmarks --help"""
