from setuptools import Extension, setup

setup(
    name="shapes",
    version="1.0",
    packages=["shapes"],
    ext_modules=[Extension("shapes._native", ["native.c"], libraries=["circle"])],
)
