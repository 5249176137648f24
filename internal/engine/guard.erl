% Removes all that carries a label, through the engine's socket. It sweeps until it has
% found nothing three times, since the engine finishes what a dead client had asked for.
Connect = fun Connect(Tries) ->
    case gen_tcp:connect({local, "/engine.sock"}, 0, [local, binary, {active, false}]) of
        {ok, Socket} -> Socket;
        _ when Tries > 0 -> timer:sleep(500), Connect(Tries - 1)
    end
end,
Ask = fun(Method, Path) ->
    Socket = Connect(20),
    gen_tcp:send(Socket, [Method, " ", Path, " HTTP/1.0\r\nHost: docker\r\n\r\n"]),
    Read = fun Read(Text) -> case gen_tcp:recv(Socket, 0, 20000) of {ok, More} -> Read([Text, More]); _ -> Text end end,
    Read([])
end,
Find = fun(Path, Pattern) ->
    case re:run(Ask("GET", Path), Pattern, [global, {capture, all_but_first, list}]) of
        {match, Found} -> lists:append(Found);
        nomatch -> []
    end
end,
% The socket at that path may be another engine's.
true = lists:member(os:getenv("ENGINE"), Find("/info", "\"ID\":\"([^\"]*)\"")),
{ok, Self} = inet:gethostname(),
Remove = fun(List, Key, Path, Options) ->
    Names = [Name || Name <- Find([List, os:getenv("FILTER")], ["\"", Key, "\":\"([^\"]+)\""]), not lists:prefix(Self, Name)],
    [Ask("DELETE", [Path, Name, Options]) || Name <- Names]
end,
Sweep = fun
    Sweep(3, _) -> halt(0);
    Sweep(_, 0) -> halt(1);
    Sweep(Quiet, Left) ->
        Containers = Remove("/containers/json?all=1&filters=", "Id", "/containers/", "?force=1&v=1"),
        Volumes = Remove("/volumes?filters=", "Name", "/volumes/", ""),
        Networks = Remove("/networks?filters=", "Id", "/networks/", ""),
        timer:sleep(700),
        Sweep(case Containers ++ Volumes ++ Networks of [] -> Quiet + 1; _ -> 0 end, Left - 1)
end,
Sweep(0, 30).
