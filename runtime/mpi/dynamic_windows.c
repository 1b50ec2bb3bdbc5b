#include "mpi/dynamic_windows.h"

#include "mpi/native_windows.h"
#include "state/anonymous.h"
#include "state/areas.h"
#include "state/globals.h"
#include "state/layout.h"

// Each listed window also has one of no size.
struct attachment {
    struct attachment *next;
    const struct window *window;
    uintptr_t start;
    size_t size;
};

static struct attachment *first_attachment;

void dynamic_windows_start(void) {
    globals_add((struct global){
        "the memory of dynamic windows", {(char *)&first_attachment, sizeof(void *)}, type_bytes});
}

// It lies among the traffic, since the set-up of format 1 has made none, and its replay must get
// the same handles.
static void add(const struct window *window, const void *start, size_t size) {
    struct attachment *attachment = heap_allocate_for_runtime(HEAP_TRAFFIC_ZONE, sizeof *attachment,
                                                              offsetof(struct attachment, start));
    *attachment = (struct attachment){first_attachment, window, (uintptr_t)start, size};
    first_attachment = attachment;
}

static void remove_at(struct attachment **place) {
    struct attachment *attachment = *place;
    *place = attachment->next;
    heap_free(attachment);
}

void dynamic_window_open(const struct window *window) {
    add(window, NULL, 0);
}

void dynamic_window_close(const struct window *window) {
    for (struct attachment **place = &first_attachment; *place;)
        if ((*place)->window == window)
            remove_at(place);
        else
            place = &(*place)->next;
}

bool dynamic_window_is_listed(const struct window *window) {
    for (const struct attachment *each = first_attachment; each; each = each->next)
        if (each->window == window && !each->size)
            return true;
    return false;
}

bool dynamic_window_holds(const struct window *window, struct range range) {
    struct block block;
    if (heap_find(range.start, &block))
        return range.start + range.size <= block.start + block.size;
    for (const struct attachment *each = first_attachment; each; each = each->next)
        if (each->window == window && (uintptr_t)range.start >= each->start &&
            (uintptr_t)range.start + range.size <= each->start + each->size)
            return true;
    return false;
}

// Other ranks keep these addresses as numbers, so a recovery must not move the memory.
static bool keep_in_place(const void *start) {
    if (heap_contains(start) || anonymous_contains(start) || area_is_of_stacks(start) ||
        !job_is_protected())
        return true;
    layout_pin_program();
    const struct module *module = module_of(start);
    return modules_save_all &&
           (location_on_stack(start) || (module && module->class == MODULE_PROGRAM));
}

int dynamic_window_attach_again(const struct window *window) {
    int error = MPI_SUCCESS;
    for (const struct attachment *each = first_attachment; each && !error; each = each->next)
        if (each->window == window && each->size && keep_in_place((void *)each->start))
            error = native_attach(window, (struct range){(char *)each->start, each->size});
    return error;
}

int MPI_Win_attach(MPI_Win handle, void *base, MPI_Aint size) {
    IN_RUNTIME;
    const struct window *window = WINDOW_OR_RAISE(handle, __func__);
    if (window->flavor != MPI_WIN_FLAVOR_DYNAMIC || size < 0)
        return window_raise(window, size < 0 ? MPI_ERR_SIZE : MPI_ERR_RMA_FLAVOR, __func__);
    if (!size)
        return MPI_SUCCESS;
    if (!keep_in_place(base))
        report_fatal("MPI_Win_attach was given memory whose address differs between processes; get "
                     "it from malloc or MPI_Alloc_mem");
    int error = call_result(native_attach(window, (struct range){base, (size_t)size}), __func__);
    if (error)
        return window_raise(window, error, __func__);
    add(window, base, (size_t)size);
    return MPI_SUCCESS;
}

int MPI_Win_detach(MPI_Win handle, const void *base) {
    IN_RUNTIME;
    const struct window *window = WINDOW_OR_RAISE(handle, __func__);
    for (struct attachment **place = &first_attachment; *place; place = &(*place)->next)
        if ((*place)->window == window && (*place)->size && (*place)->start == (uintptr_t)base) {
            remove_at(place);
            native_detach(window, base);
            break;
        }
    return MPI_SUCCESS;
}
