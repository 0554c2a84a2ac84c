; Each integer lies just above the midpoint of two `bfloat` values, by less than a `double` can hold.
; test: compile --target hexagon --cpu hexagonv67
; test: compile --target arm
; EXIT: 0
@unsigned = global i64 -9187343239835811839 ; 2^63 + 2^55 + 1
@negative = global i64 -1157425104234217473 ; -(2^60 + 2^52 + 1)
@wide = global i128 1272602360385370922596299702273 ; 2^100 + 2^92 + 1

define i32 @main() {
  %unsigned = load volatile i64, ptr @unsigned
  %negative = load volatile i64, ptr @negative
  %wide = load volatile i128, ptr @wide
  %a = uitofp i64 %unsigned to bfloat
  %b = sitofp i64 %negative to bfloat
  %c = sitofp i128 %wide to bfloat
  %a.wrong = fcmp une bfloat %a, 0xR5F01
  %b.wrong = fcmp une bfloat %b, 0xRDD81
  %c.wrong = fcmp une bfloat %c, 0xR7181
  %either = or i1 %a.wrong, %b.wrong
  %any = or i1 %either, %c.wrong
  %status = zext i1 %any to i32
  ret i32 %status
}
