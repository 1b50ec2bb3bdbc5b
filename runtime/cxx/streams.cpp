#include "cxx/streams.h"

extern "C" {
#include "base/context.h"
}

#include <array>
#include <ext/stdio_sync_filebuf.h>
#include <iostream>
#include <utility>

namespace {

std::array<std::ios *, 4> standard_streams() {
    return {&std::cin, &std::cout, &std::cerr, &std::clog};
}

} // namespace

void streams_flush() {
    std::cout.flush();
    std::clog.flush();
    std::wcout.flush();
    std::wclog.flush();
}

void streams_get_formats(stream_formats *formats) {
    auto *format = formats->streams;
    for (const std::ios *stream : standard_streams())
        *format++ = {stream->flags(), stream->rdstate(), static_cast<int32_t>(stream->precision()),
                     static_cast<int16_t>(stream->width()), stream->fill()};
}

void streams_set_formats(const stream_formats *formats) {
    const auto *format = formats->streams;
    for (std::ios *stream : standard_streams()) {
        stream->flags(static_cast<std::ios::fmtflags>(format->flags));
        stream->clear(static_cast<std::ios::iostate>(format->state) & ~stream->exceptions());
        stream->precision(format->precision);
        stream->width(format->width);
        stream->fill(static_cast<char>(format->fill));
        format++;
    }
}

void streams_set_input(void *file) {
    static const std::ios_base::Init streams_exist;
    using synced_buffer = __gnu_cxx::stdio_sync_filebuf<char>;
    if (auto *buffer = dynamic_cast<synced_buffer *>(std::cin.rdbuf()))
        *buffer = synced_buffer(static_cast<FILE *>(file));
}

// Unsynchronised streams keep buffers inside the C++ library, where no checkpoint sees them. The
// standard lets a library stay synchronised; what a program reads and writes is the same.
RESIL_EXPORT bool keep_streams_synchronised(bool) asm("_ZNSt8ios_base15sync_with_stdioEb");
bool keep_streams_synchronised(bool wanted) {
    static bool setting = true;
    return std::exchange(setting, wanted);
}
