package server

func (s *Server) wireAccounts() error { return nil }
