from shapes import circle_area

print(f"from Python, a circle of radius 200 cm: {circle_area(200):.2f} m2")
