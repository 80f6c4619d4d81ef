from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t

ctypedef const uint32_t[:, ::1] WordRows
ctypedef const float[:] Float32s
ctypedef const double[:] Float64s
ctypedef const int64_t[:] Int64s
ctypedef const int32_t[:] HalfInts
ctypedef const uint8_t[:] SmallInts

ctypedef fused Numbers:
    Int64s
    HalfInts
    SmallInts
    Float64s
    Float32s
