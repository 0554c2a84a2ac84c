; title: Work moves to the rare path
; look: A null pointer is taken to be rare. The product moves to the only place that needs it, and that call gets its own return.
; pass: sink, duplicate-returns
; view: passes
target triple = "hexagon"

declare i32 @create(i32)

define i32 @lookup(ptr %entry, i32 %rows, i32 %columns) {
start:
  %size = mul i32 %rows, %columns
  %missing = icmp eq ptr %entry, null
  br i1 %missing, label %make, label %found

make:
  %made = tail call i32 @create(i32 %size)
  br label %done

found:
  %known = load i32, ptr %entry
  br label %done

done:
  %result = phi i32 [ %made, %make ], [ %known, %found ]
  ret i32 %result
}
