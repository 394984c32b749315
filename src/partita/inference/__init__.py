"""The one home of every p-value and interval, and of the choice of the test to trust.

Methods hand over moments and tallies as they are. Only this layer knows how much a weighted row counts in a test.
"""
