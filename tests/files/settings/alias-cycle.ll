; test: compile --target arm
@first = alias i32, ptr @second
@second = alias i32, ptr getelementptr (i8, ptr @first, i32 4) ; error[type]: part of a cycle of aliases
@itself = alias i32, ptr @itself ; error[type]: `@itself` is part of a cycle

; CHECK: .set chained, direct
@value = global i32 1
@chained = alias i32, ptr @direct
@direct = alias i32, ptr @value
