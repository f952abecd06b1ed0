# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Debian's OpenSM on a simulated fabric, for the tests, demo and benchmark."""
