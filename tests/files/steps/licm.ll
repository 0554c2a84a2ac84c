; test: compile --cpu hexagonv67
; test: compile --target arm
; IMPROVES: licm steps
; EXIT: 132
@scale = global i32 7
@data = global [64 x i32] zeroinitializer

; The product is made once, not 64 times.
define i32 @main() {
entry:
  %x = load volatile i32, ptr @scale
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %square = mul i32 %x, %x
  %cube = mul i32 %square, %x
  %value = xor i32 %cube, %i
  %to = getelementptr i32, ptr @data, i32 %i
  store volatile i32 %value, ptr %to
  %next = add nuw i32 %i, 1
  %more = icmp ult i32 %next, 64
  br i1 %more, label %loop, label %done
done:
  %status = add i32 %value, 28
  %byte = and i32 %status, 255
  ret i32 %byte
}
