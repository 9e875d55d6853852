"""Plain values and their checks. Nothing here touches a store."""
