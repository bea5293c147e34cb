"""SceneSpec v1, a declarative animated scene: its format, and the runtime that draws it."""
