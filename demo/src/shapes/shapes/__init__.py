from shapes._native import circle_area

__all__ = ["circle_area"]
