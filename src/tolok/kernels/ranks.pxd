ctypedef const long long[:, ::1] Segments
ctypedef double[:, :, ::1] AreasOut
