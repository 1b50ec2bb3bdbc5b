#pragma omp declare target
double weight(int index) {
    return 1.0 / (2 + index % 3);
}
#pragma omp end declare target
