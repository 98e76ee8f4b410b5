"""Classifying what an agent is about to do. Nothing here runs a command.

It is an early warning against accidents, not a sandbox. It is on the path of every tool call, so it imports only
what is quick to load.
"""
