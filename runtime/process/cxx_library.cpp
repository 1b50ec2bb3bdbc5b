// The global locale and the hooks of C++, and what the standard streams point to: buffers, ties and
// locales.
#include "process/cxx_library.h"

#include <cstring>
#include <exception>
#include <iostream>
#include <locale>
#include <memory_resource>
#include <new>

namespace {

// A locale is a pointer to a counted object. That lies in the saved heap, unless it is the classic
// one, and the count that comes back with the heap already includes the library's references.
static_assert(sizeof(std::locale) == sizeof(void *));

void *object_of(const std::locale &locale) {
    void *object, *classic;
    std::memcpy(&object, static_cast<const void *>(&locale), sizeof object);
    std::memcpy(&classic, static_cast<const void *>(&std::locale::classic()), sizeof classic);
    return object == classic ? nullptr : object;
}

// `set` returns the locale that it replaces. That is never released, for its facets' destructors
// are the program's code.
template <class Set>
void set_locale(void *object, const std::locale &now, Set set) {
    if (object == object_of(now))
        return;
    alignas(std::locale) char wanted[sizeof object], replaced[sizeof object];
    std::memcpy(wanted, &object, sizeof object);
    auto *locale = reinterpret_cast<std::locale *>(wanted);
    new (replaced) std::locale(set(object ? *locale : std::locale::classic()));
    if (object)
        locale->~locale();
}

void *own_buffers[STANDARD_STREAMS];
std::terminate_handler own_terminate_handler;

template <class Visit>
void each_stream(Visit visit) {
    static const std::ios_base::Init streams_exist;
    int index = 0;
    for (std::ios *stream :
         std::initializer_list<std::ios *>{&std::cin, &std::cout, &std::cerr, &std::clog})
        visit(*stream, index++);
    for (std::wios *stream :
         std::initializer_list<std::wios *>{&std::wcin, &std::wcout, &std::wcerr, &std::wclog})
        visit(*stream, index++);
}

template <class Char>
auto *own_buffer(std::basic_ios<Char> &, int index) {
    return static_cast<std::basic_streambuf<Char> *>(own_buffers[index]);
}

void *const usual_tie = reinterpret_cast<void *>(1);

std::ostream *standard_output(std::ios &) {
    return &std::cout;
}

std::wostream *standard_output(std::wios &) {
    return &std::wcout;
}

template <class Char>
void set_stream(std::basic_ios<Char> &stream, int index, const cxx_stream &to) {
    stream.exceptions(std::ios::goodbit);
    stream.rdbuf(nullptr);
    set_locale(to.locale, stream.getloc(), [&](auto &locale) { return stream.imbue(locale); });
    auto *own = own_buffer(stream, index);
    set_locale(to.buffer_locale, own->getloc(),
               [&](auto &locale) { return own->pubimbue(locale); });
    stream.rdbuf(to.has_own_buffer ? own : static_cast<std::basic_streambuf<Char> *>(to.buffer));
    stream.tie(to.tie == usual_tie ? standard_output(stream)
                                   : static_cast<std::basic_ostream<Char> *>(to.tie));
    stream.flags(static_cast<std::ios::fmtflags>(to.format.flags));
    stream.precision(to.format.precision);
    stream.width(to.format.width);
    stream.fill(static_cast<Char>(to.format.fill));
    stream.exceptions(static_cast<std::ios::iostate>(to.format.exceptions & ~stream.rdstate()));
    stream.setstate(static_cast<std::ios::iostate>(to.format.state) & ~stream.exceptions());
}

} // namespace

void cxx_library_start() {
    own_terminate_handler = std::get_terminate();
    each_stream([](auto &stream, int index) { own_buffers[index] = stream.rdbuf(); });
}

void cxx_library_get(cxx_library *library) {
    library->locale = object_of(std::locale());
    each_stream([&](auto &stream, int index) {
        auto *own = own_buffer(stream, index);
        library->streams[index] = {stream.rdbuf() == own ? nullptr : stream.rdbuf(),
                                   stream.tie() == standard_output(stream) ? usual_tie
                                                                           : stream.tie(),
                                   object_of(stream.getloc()),
                                   object_of(own->getloc()),
                                   stream.rdbuf() == own,
                                   {stream.flags(), stream.rdstate(), stream.exceptions(),
                                    stream.precision(), stream.width(), stream.fill()}};
    });
}

void cxx_library_set(const cxx_library *library) {
    set_locale(library->locale, std::locale(), std::locale::global);
    each_stream(
        [&](auto &stream, int index) { set_stream(stream, index, library->streams[index]); });
}

void cxx_library_get_hooks(void *hooks[CXX_HOOKS]) {
    auto terminate = std::get_terminate();
    auto *resource = std::pmr::get_default_resource();
    hooks[CXX_NEW_HANDLER] = reinterpret_cast<void *>(std::get_new_handler());
    hooks[CXX_TERMINATE_HANDLER] =
        terminate == own_terminate_handler ? nullptr : reinterpret_cast<void *>(terminate);
    hooks[CXX_MEMORY_RESOURCE] = resource == std::pmr::new_delete_resource() ? nullptr : resource;
}

void cxx_library_set_hooks(void *const hooks[CXX_HOOKS]) {
    auto terminate = reinterpret_cast<std::terminate_handler>(hooks[CXX_TERMINATE_HANDLER]);
    std::set_new_handler(reinterpret_cast<std::new_handler>(hooks[CXX_NEW_HANDLER]));
    std::set_terminate(terminate ? terminate : own_terminate_handler);
    std::pmr::set_default_resource(
        static_cast<std::pmr::memory_resource *>(hooks[CXX_MEMORY_RESOURCE]));
}
