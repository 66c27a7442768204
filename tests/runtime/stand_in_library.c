// Stands in for a library that is too old: it has none of the functions that dtfft needs.
const int stand_in_answer = 42;
