"""Reads the bills among filed items, adds them up and packs them for reimbursement.

It imports nothing here, since the reading process loads modules of this package and must start fast.
"""
