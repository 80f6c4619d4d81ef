from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

ctypedef Py_ssize_t Index
ctypedef double Float
ctypedef int64_t Int
ctypedef uint64_t Bits

ctypedef const double[::1] Floats
ctypedef const double[:, ::1] FloatRows
ctypedef const double[:, :] SpacedRows
ctypedef const int64_t[::1] Ints
ctypedef const int64_t[:, ::1] IntRows
ctypedef const int32_t[::1] Int32s
ctypedef const uint8_t[::1] Bytes

ctypedef double[::1] FloatsOut
ctypedef double[:, ::1] FloatRowsOut
ctypedef int64_t[::1] IntsOut
ctypedef int32_t[::1] Int32sOut
ctypedef uint8_t[::1] BytesOut

ctypedef fused Codes:
    Bytes
    Int32s
