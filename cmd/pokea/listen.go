package main

type listenCommand struct{}
