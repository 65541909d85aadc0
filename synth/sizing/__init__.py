"""Lanes, resources and cost, without running a tool."""
