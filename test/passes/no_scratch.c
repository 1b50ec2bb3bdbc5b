// Each array here misses being scratch for the reason that its name gives, and is saved. A
// `control` shows that the rest of its function is no obstacle.
// RUN: %instrument %gcc %s %t -fopenmp
// RUN: FileCheck %s --implicit-check-not 'not saved' < %t.i
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#define CLEAR(array) memset(array, 0, N * sizeof(double))

enum { N = 256 };

int exchange(int value);
void elsewhere(void *address);
void *xmalloc(size_t size);
int MPI_Isend(const void *buffer, int count, int type, int to, int tag, int comm, int *request);
double total, *remembered;
int global_length;
jmp_buf landing;

void reads_first(void) {
    double control[N]; // CHECK: not saved: control[
    double before[N], in_value[N], added_to[N], in_source[N], in_condition[N], in_increment[N],
        in_a_type[N], other_branch[N], after_branch[N], after_inner_loop[N];
#pragma resil loop
    for (int step = 0; in_condition[0] < 1; step += in_increment[0]) {
        CLEAR(control);
        total += before[1] + sizeof(char[(int)in_a_type[0]]);
        CLEAR(before);
        CLEAR(in_a_type);
        CLEAR(in_condition);
        CLEAR(in_increment);
        for (int i = 0; i < N; i++)
            in_value[i] = in_value[N - 1 - i];
        for (int i = 0; i < N; i++)
            added_to[i] += 1;
        memmove(in_source, in_source + 1, 8 * sizeof(double));
        if (step)
            CLEAR(other_branch);
        else
            total += other_branch[0];
        if (step) {
            CLEAR(after_branch);
        }
        while (exchange(step)) {
            CLEAR(after_inner_loop);
        }
        total += after_branch[0] + after_inner_loop[0];
    }
}

void writes_with_gaps(int n, int m) {
    double control[N]; // CHECK: not saved: control[
    double conditional[N], continued[N], broken[N], strided[N], from_one[N], counter_moves[N],
        shifted[N], diagonal[N][N], one_column[N][N], triangle[N][N], other_stride[N],
        maybe_no_pass[N], narrow_counter[N], by_step[N], short_circuit[N];
#pragma resil loop
    for (int step = 0; step < N; step++) {
        CLEAR(control);
        by_step[step] = 0;
        for (int i = 0; i < N; i++)
            if (exchange(i))
                conditional[i] = 0;
        for (int i = 0; i < N; i++) {
            if (exchange(i))
                continue;
            continued[i] = 0;
        }
        for (int i = 0; i < N; i++) {
            broken[i] = 0;
            if (exchange(i))
                break;
        }
        for (int i = 0; i < N; i += 2)
            strided[i] = 0;
        for (int i = 1; i < N; i++)
            from_one[i] = 0;
        for (int i = 0; i < N; i++) {
            counter_moves[i] = 0;
            i += exchange(i);
        }
        for (int i = 0; i < n; i++) {
            shifted[i + 1] = 0;
            diagonal[i][i] = 0;
            one_column[i][0] = 0;
            for (int j = 0; j < i; j++)
                triangle[i][j] = 0;
            for (int j = 0; j < m; j++) {
                other_stride[i * n + j] = 0;
                maybe_no_pass[i] = 0;
            }
        }
        for (unsigned char i = 0; i < 100; i++)
            narrow_counter[i] = 0;
        (void)(step && CLEAR(short_circuit));
    }
}

void has_unsteady_bounds(int grows, int lent, int per_round, int divisor) {
    double control[N]; // CHECK: not saved: control[
    double by_growing[N], by_lent[N], by_round[N], by_global[N], by_inner[N], by_call[N],
        by_quotient[N];
    elsewhere(&lent);
    for (; per_round; per_round--) {
#pragma resil loop
        while (exchange(0)) {
            CLEAR(control);
            int inner = exchange(1);
            memset(by_growing, 0, grows);
            memset(by_lent, 0, lent);
            memset(by_round, 0, per_round);
            memset(by_global, 0, global_length);
            memset(by_inner, 0, inner);
            memset(by_call, 0, exchange(2));
            memset(by_quotient, 0, N / divisor);
            grows--;
        }
    }
}

double reads_later(void) {
    double control[N]; // CHECK: not saved: control[
    double after_loop[N], in_next_round[N], in_return[N];
    for (int round = 0; round < 2; round++) {
        total += round ? in_next_round[0] : 0;
#pragma resil loop
        while (exchange(0)) {
            CLEAR(control);
            CLEAR(after_loop);
            CLEAR(in_next_round);
            CLEAR(in_return);
            if (exchange(1))
                return in_return[0];
        }
    }
    return after_loop[0];
}

static void remember(double *values) {
    remembered = values;
}

static double *identity(double *values) {
    return values;
}

void has_other_names(void) {
    double control[N]; // CHECK: not saved: control[
    double aliased[N], by_element[N], passed[N], kept_by_callee[N], returned[N], from_memset[N],
        pending[N], as_integer[N], unused_but_passed[N], in_clause[N], shadowed[N];
    double *alias = aliased, *element = &by_element[1];
    int request;
    elsewhere(passed);
    elsewhere(unused_but_passed);
    total += (double)(size_t)as_integer;
#pragma resil loop keep(in_clause)
    while (exchange(0)) {
        CLEAR(control);
        total += *alias + *element;
        CLEAR(aliased);
        CLEAR(by_element);
        CLEAR(passed);
        CLEAR(as_integer);
        CLEAR(in_clause);
        CLEAR(kept_by_callee);
        remember(kept_by_callee);
        CLEAR(returned);
        alias = identity(returned);
        element = CLEAR(from_memset);
        CLEAR(pending);
        MPI_Isend(pending, N, 0, 0, 0, 0, &request);
        {
            double shadowed[N];
            CLEAR(shadowed);
        }
        total += shadowed[0];
    }
}

void on_the_heap(double *parameter) {
    double control[N]; // CHECK: not saved: control[
    double *u = malloc(N * sizeof *u), *u_new = malloc(N * sizeof *u_new);
    double *freed = malloc(N * sizeof *freed), *moved = malloc(N * sizeof *moved);
    double *from_wrapper = xmalloc(N * sizeof *from_wrapper), *interior = parameter + 1;
    double *unused = malloc(N * sizeof *unused);
#pragma resil loop
    while (exchange(0)) {
        CLEAR(control);
        for (int i = 0; i < N; i++)
            u_new[i] = u[i];
        double *swap = u;
        u = u_new;
        u_new = swap;
        CLEAR(parameter);
        CLEAR(from_wrapper);
        CLEAR(interior);
        CLEAR(moved);
        moved++;
        CLEAR(freed);
        if (exchange(1)) {
            free(freed);
            break;
        }
    }
    free(unused);
}

void has_other_types(void) {
    volatile double is_volatile[N];
    long double padded[N];
    double *pointers[N];
    static double is_static[N];
    __attribute__((cleanup(elsewhere))) double cleaned[N];
#pragma resil loop
    while (exchange(0))
        for (int i = 0; i < N; i++) {
            is_volatile[i] = 0;
            padded[i] = 0;
            pointers[i] = NULL;
            is_static[i] = 0;
            cleaned[i] = 0;
        }
}

void jumps_past(void) {
    double by_goto[N];
#pragma resil loop
    while (exchange(0)) {
        if (exchange(1))
            goto read;
        CLEAR(by_goto);
    read:
        total += by_goto[0];
    }
}

void switches_past(void) {
    double by_case[N];
#pragma resil loop
    while (exchange(0))
        switch (exchange(1)) {
        case 0:
            total++;
            CLEAR(by_case);
        default:
            total += by_case[0];
        }
}

void jumps_back(void) {
    double by_longjmp[N];
    if (setjmp(landing))
        total += by_longjmp[0];
#pragma resil loop
    while (exchange(0))
        CLEAR(by_longjmp);
}

void with_threads(void) {
    double control[N]; // CHECK: not saved: control[
    double made_private[N], by_default[N], shared_out[N];
#pragma resil loop
    while (exchange(0)) {
        CLEAR(control);
#pragma omp parallel for private(made_private)
        for (int i = 0; i < N; i++)
            made_private[i] = 0;
#pragma omp parallel for default(firstprivate)
        for (int i = 0; i < N; i++)
            by_default[i] = 0;
#pragma omp for nowait
        for (int i = 0; i < N; i++)
            shared_out[i] = 0;
        total += made_private[0] + by_default[0] + shared_out[0];
    }
}

void in_a_team(void) {
#pragma omp parallel
    {
        double own[N];
#pragma resil loop
        while (exchange(0))
            CLEAR(own);
    }
}

void with_tasks(void) {
    double read_by_task[N];
#pragma resil loop
    while (exchange(0)) {
        CLEAR(read_by_task);
#pragma omp task default(shared)
        total += read_by_task[0];
    }
}
