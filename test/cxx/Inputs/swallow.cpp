double swallowing(double (*function)(double), double value) {
    try {
        return function(value);
    } catch (...) {
        return 0;
    }
}
