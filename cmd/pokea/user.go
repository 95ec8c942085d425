package main

type userCommands struct{}
