package server

func (s *Server) wireOperator() error { return nil }
