"""Figures, each defined once for PNG, SVG and the page."""
