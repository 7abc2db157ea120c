package store

// IndexLog lets tests index without a worker's wait.
var IndexLog = (*Store).indexLog
