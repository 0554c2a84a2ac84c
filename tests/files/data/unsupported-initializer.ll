; test: compile
@base = global i32 0
@scrambled = global i32 xor (i32 ptrtoint (ptr @base to i32), i32 5) ; error[unsupported]: more than a sum or difference
