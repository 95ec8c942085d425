package server

func (s *Server) wireRetention() error { return nil }
