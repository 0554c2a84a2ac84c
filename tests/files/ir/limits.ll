; test: compile
@gigabyte = global [1073741824 x i8] zeroinitializer
; CHECK: 1073741824
@too_large = global [5000000000 x i8] zeroinitializer ; error[limit]: size of this object
@too_wide = global i8192 0 ; error[limit]: 4096
@too_long = global <8192 x i8> zeroinitializer ; error[limit]: length of this vector

define void @copies_a_million(ptr %from, ptr %to) {
  %all = load [1000000 x i32], ptr %from ; error[limit]: number of members
  store [1000000 x i32] %all, ptr %to
  ret void
}

define void @scalable(ptr %p) {
  %v = load <vscale x 4 x i32>, ptr %p ; error[unsupported]: `<vscale x 4 x i32>`
  ret void
}
