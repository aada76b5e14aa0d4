"""Bengali as it was printed from metal type, and as microfilm and scanners pass it on."""
