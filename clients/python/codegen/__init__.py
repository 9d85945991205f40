"""Generates the types, routes and methods of the client."""
