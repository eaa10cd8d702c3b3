"""Landscapes, forecasts and simulated tables as reports."""
