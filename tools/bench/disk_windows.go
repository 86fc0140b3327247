package main

import "errors"

func requireDisk(string) error { return errors.New("the benchmark runs on Linux and macOS only") }
