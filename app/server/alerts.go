package server

func (s *Server) wireAlerts() error { return nil }
