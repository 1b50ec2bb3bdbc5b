#ifndef RESIL_PASSES_SPAN_H
#define RESIL_PASSES_SPAN_H

namespace resil {

// A half-open range of bytes in the preprocessed text.
struct Span {
    unsigned begin = 0;
    unsigned end = 0;

    bool empty() const { return begin >= end; }
    bool contains(unsigned offset) const { return begin <= offset && offset < end; }
    bool contains(Span other) const { return begin <= other.begin && other.end <= end; }
    bool operator==(Span other) const { return begin == other.begin && end == other.end; }
};

} // namespace resil

#endif
