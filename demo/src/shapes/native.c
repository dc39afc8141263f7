#include <Python.h>
#include <circle.h>

static PyObject *area(PyObject *module, PyObject *radius) {
    double centimetres = PyFloat_AsDouble(radius);
    return PyErr_Occurred() ? NULL : PyFloat_FromDouble(circle_area(centimetres));
}

static PyMethodDef methods[] = {{"circle_area", area, METH_O, NULL}, {NULL}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_native", NULL, 0, methods};

PyMODINIT_FUNC PyInit__native(void) {
    return PyModule_Create(&definition);
}
